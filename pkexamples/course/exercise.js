{
  const root = document.currentScript.parentElement;
  // The first reply is for the right answer, and the rest are for typical mistakes.
  const replies = JSON.parse(root.querySelector("script").textContent);
  const [input, button, feedback] = root.querySelectorAll("input, button, .pk-feedback");
  const say = (result, message) => {
    root.dataset.result = result;
    feedback.textContent = message;
  };
  const check = () => {
    const text = input.value.trim().replace("\u2212", "-").replace(",", ".");
    if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) {
      return say("unread", "Type just a number, with no unit or thousands separator.");
    }
    const value = Number(text);
    const reply = replies.find(({ low, high }) => low <= value && value <= high);
    if (reply) return say(reply === replies[0] ? "right" : "mistake", reply.message);
    say("wrong", `Not ${value}. Keep three significant figures or more, and try again.`);
  };
  button.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the Enter key
  button.onclick = check;
  input.onkeydown = (event) => { if (event.key === "Enter") check(); };
  input.oninput = () => say("", "");
  input.disabled = button.disabled = false;
  say("", "");
}
