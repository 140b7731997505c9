// Text that leaves the screen or a box that clips it, or that lies on other text. Lists may scroll.
() => {
  const root = document.querySelector("dialog[open]") ?? document.body, faults = [], boxes = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = document.createRange();
  for (let node; node = walker.nextNode();) {
    if (!node.data.trim() || !node.parentElement.checkVisibility() || node.parentElement.closest(".choices")) continue;
    range.selectNode(node);
    for (const {left, right, top, bottom, height} of range.getClientRects()) {
      const ink = {left, right, top: top + height / 6, bottom: bottom - height / 6, text: node.data};
      for (let parent = node.parentElement; parent; parent = parent.parentElement) {
        const clips = parent === document.documentElement || getComputedStyle(parent).overflowY !== "visible";
        const box = parent.getBoundingClientRect();
        if (clips && (ink.left < box.left - 1 || ink.right > box.right + 1 || ink.top < box.top || ink.bottom > box.bottom)) {
          faults.push(`cut off: ${node.data}`);
        }
      }
      const under = boxes.find(other => other.left < right - 1 && left < other.right - 1 && other.top < ink.bottom && ink.top < other.bottom);
      if (under) faults.push(`${node.data} lies on ${under.text}`);
      if (parseFloat(getComputedStyle(node.parentElement).fontSize) < 9) faults.push(`too small: ${node.data}`);
      boxes.push(ink);
    }
  }
  return faults;
}
