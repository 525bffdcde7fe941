document.addEventListener("DOMContentLoaded", () => {
  // A page opened from a folder may not read other files, so its search results go without excerpts.
  if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

  // Save the notebook, rather than show its JSON.
  for (const link of document.querySelectorAll("a.btn-download-source-button")) link.download = "";

  // Whatever scrolls sideways must be within reach of the keyboard.
  const reach = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    }
  });
  const scrollers = "article :is(.math, pre, .output, .pst-scrollable-table-container)";
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll(scrollers).forEach((element) => reach.observe(element));
  });
});

// Solutions are part of the printed page.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("article details:not(.hide, [open])")) {
    details.open = true;
    addEventListener("afterprint", () => (details.open = false), { once: true });
  }
});
