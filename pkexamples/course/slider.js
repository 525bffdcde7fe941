{
  const root = document.currentScript.parentElement;
  const { axes, shapes, frames } = JSON.parse(root.querySelector("script").textContent);
  const input = root.querySelector("input");
  const picture = root.querySelector(".pk-picture");
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", picture.querySelector("img").alt);
  const show = () => {
    const frame = frames[input.value];
    picture.innerHTML = axes + frame.shapes.map((i) => shapes[i]).join("") + "</svg>";
    root.querySelectorAll(".pk-value").forEach((node, i) => (node.textContent = frame.values[i]));
    input.setAttribute("aria-valuetext", frame.values[0]);
  };
  input.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
  input.oninput = show;
  input.disabled = false;
  root.querySelector(".pk-still").remove();
  show();
}
