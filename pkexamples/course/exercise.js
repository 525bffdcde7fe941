{
  // This is the widget, or in VS Code an element around it.
  const root = document.currentScript.parentElement;
  const { unit, tolerance, replies } = JSON.parse(root.querySelector("script").textContent);
  const [right, ...mistakes] = replies;
  const [input, button, feedback] = root.querySelectorAll("input, button, .pk-feedback");
  const NEAR = 0.02;
  const TYPED = /^([-+]?(?:\d+\.?\d*|\.\d+))(e[-+]?\d+)?(?: ?\/ ?(\d*\.?\d+))? ?([\p{L}%].*)?$/iu;
  const spelling = (name) => name.normalize("NFKC").toLowerCase()
    .replace(/h(ou)?rs?/, "h").replace(/per ?cent/, "%").replace(/[\s·⋅.*×^()]|s$/g, "");

  // A number stands for all that round to it. Digits after the third are not judged.
  const reading = (value, digits) => {
    const first = Math.floor(Math.log10(Math.abs(value)) + 1e-9);
    return { value, digits, half: 0.5 * 10 ** (first + 1 - Math.min(digits, 3)) };
  };
  const times = (typed, factor) => reading(typed.value * factor, typed.digits);
  const gap = (typed, reply) => Math.abs(typed.value - reply.value);
  const equals = (typed, reply) => gap(typed, reply) <= 1e-9 * Math.abs(reply.value);
  const rounds = (typed, reply) => gap(typed, reply) <= typed.half * (1 + 1e-9);
  const shows = (typed, reply) => equals(typed, reply) || (typed.digits > 1 && rounds(typed, reply));
  const within = (typed, reply) => gap(typed, reply) <= tolerance * (1 + 1e-9);

  const judge = (typed) => {
    if (within(typed, right) || equals(typed, right)) return ["right", right.message];
    const exact = mistakes.find((mistake) => equals(typed, mistake));
    const fitting = exact ? [exact] : replies.filter((reply) => shows(typed, reply));
    if (fitting.length === 1) {
      return [fitting[0] === right ? "right" : "mistake", fitting[0].message];
    }
    if (rounds(typed, right)) return ["near", "That is too rounded to tell. Give another digit."];
    if (shows(times(typed, 100), right) || within(times(typed, 100), right)) {
      const hint = unit === "%" ? "Give it as a percentage." : "Check the units.";
      return ["mistake", `Not quite. That is 100 times too small. ${hint}`];
    }
    if (shows(times(typed, 0.01), right) || within(times(typed, 0.01), right)) {
      const hint = unit ? "Check the units." : "If it is a percentage, add the % sign.";
      return ["mistake", `Not quite. That is 100 times too large. ${hint}`];
    }
    const mistake = mistakes.find((reply) => within(typed, reply));
    if (mistake) return ["mistake", mistake.message];
    if (gap(typed, right) <= NEAR * Math.abs(right.value)) {
      return ["near", "Close. Keep more significant figures as you work, and round at the end."];
    }
    return ["wrong", "That is not the answer. Try again, or open the solution."];
  };

  const respond = (entry) => {
    let text = entry.trim().replace(/\s+/g, " ").replace("\u2212", "-");
    // A comma is a decimal point, unless it could mark thousands and the answer is that large.
    if (Math.abs(right.value) >= 100) text = text.replace(/^(-?[1-9]\d{0,2}),(?=\d{3}(?!\d))/, "$1");
    const [, number, exponent = "", divisor, name = unit] = TYPED.exec(text.replace(",", ".")) ?? [];
    const value = Number(number + exponent) / (divisor ?? 1);
    if (!Number.isFinite(value)) return ["unread", "Type one number, such as 2.5."];
    const typed = reading(value, divisor ? 3 : number.replace(/\D/g, "").replace(/^0+/, "").length);
    if (spelling(name) === spelling(unit)) return judge(typed);
    if (spelling(name) === "%" && !unit) return judge(times(typed, 0.01));
    return ["unread", `Give the answer ${unit ? `in ${unit}` : "with no unit"}, not in ${name}.`];
  };

  const say = (result, message) => {
    feedback.dataset.result = result;
    feedback.textContent = message;
  };
  button.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the Enter key
  button.onclick = () => say(...respond(input.value));
  input.onkeydown = (event) => { if (event.key === "Enter") button.click(); };
  input.oninput = () => say("", "");
  input.disabled = button.disabled = false;
  say("", "");
}
