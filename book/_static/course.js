document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("a.btn-download-source-button").forEach(saveOnClick);

  // On a phone, the page's contents are a drawer, which would hide the section chosen.
  const drawer = document.querySelector("#pst-secondary-sidebar-modal");
  drawer?.addEventListener("click", (event) => event.target.closest("a") && drawer.close());

  const found = passageSearchedFor();

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    fitToColumn();
    found?.scrollIntoView({ block: "center", behavior: "instant" }); // the maths has moved it
    addEventListener("resize", fitToColumn);
    for (const details of document.querySelectorAll("article details:not(.hide)")) {
      details.addEventListener("toggle", fitToColumn);
    }
  });
});

// Save the notebook, rather than show its JSON.
function saveOnClick(link) {
  link.download = "";
  if (location.protocol !== "file:") return;
  // From a folder, a browser ignores that request, so the file comes by way of a script.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    window.saveDownload = (text) => Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })),
      download: link.pathname.split("/").pop(),
    }).click();
    document.head.appendChild(document.createElement("script")).src = `${link.href}.js`;
  });
}

// Uncover and highlight the passage that a search result leads to, and return it.
function passageSearchedFor() {
  const words = new URLSearchParams(location.search).get("mark");
  const target = words && document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!target) return null;
  const passage = target.matches("section") ? target.querySelector("h1, h2, h3") : target;
  passage.closest("details")?.setAttribute("open", "");
  passage.classList.add("course-found");
  markWords(passage, words.split(" "));
  return passage;
}

function markWords(element, words) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts.filter((text) => !text.parentElement.closest(".math"))) {
    text.replaceWith(...text.data.split(/(\d+(?:\.\d+)+|[\p{L}\d]+)/u).map((part) => (
      words.includes(part) ? Object.assign(document.createElement("mark"), { textContent: part }) : part
    )));
  }
}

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

// The printed page has dark text, whatever the screen has, and includes the solutions.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const { theme } = dataset;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
  for (const details of document.querySelectorAll("article details:not(.hide, [open])")) {
    details.open = true;
    addEventListener("afterprint", () => (details.open = false), { once: true });
  }
});
