"""The functions that `import roughcast` offers. The commands of the same names wrap them."""
