// Making and finding elements. Text is only ever added as text.

const byId = (id) => document.getElementById(id);

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

// Children may be nested in lists. Those that are false, null or empty are left out.
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const announce = (message) => fill(byId("spoken"), message);
const showError = (message) => fill(byId("error"), message);

// Never 0% or 100%, which would claim a certainty that no model has.
function percent(probability) {
  const whole = Math.round(100 * probability);
  return whole < 1 ? "<1%" : whole > 99 ? ">99%" : `${whole}%`;
}
