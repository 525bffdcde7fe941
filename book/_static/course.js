document.addEventListener("DOMContentLoaded", () => {
  // A page opened from a folder may not read other files, so its search results go without excerpts.
  if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

  // Save the notebook, rather than show its JSON.
  for (const link of document.querySelectorAll("a.btn-download-source-button")) link.download = "";

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    fitToColumn();
    addEventListener("resize", fitToColumn);
    for (const details of document.querySelectorAll("article details:not(.hide)")) {
      details.addEventListener("toggle", fitToColumn);
    }
  });
});

// A number cut off at the edge reads as another number, so wide formulas and tables shrink.
// What still doesn't fit scrolls sideways, and must be within reach of the keyboard.
function fitToColumn() {
  const SMALLEST = 0.75;
  const parts = [...document.querySelectorAll("article :is(div.math mjx-math, table)")];
  for (const part of parts) part.style.zoom = "";
  const ratios = parts.map((part) => (part.parentElement.clientWidth - 4) / part.offsetWidth);
  parts.forEach((part, i) => {
    const { scrollWidth, clientWidth } = part.parentElement;
    if (scrollWidth > clientWidth) part.style.zoom = Math.max(SMALLEST, ratios[i]);
  });
  for (const box of document.querySelectorAll("article :is(pre, .output, :has(> table))")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
}

// Solutions are part of the printed page.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("article details:not(.hide, [open])")) {
    details.open = true;
    addEventListener("afterprint", () => (details.open = false), { once: true });
  }
});
