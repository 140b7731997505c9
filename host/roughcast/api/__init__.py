"""The functions that `import roughcast` offers. Each command is a thin wrapper around one."""
