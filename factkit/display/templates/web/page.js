"use strict";

const form = document.querySelector("form");
const button = form.querySelector("button");
const [claim, split, progress, error, results] = ["claim", "split", "status", "error", "results"].map((id) =>
  document.getElementById(id),
);

async function fetchCards() {
  const response = await fetch("cards", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ claim: claim.value, split: split.checked }),
  }).catch(() => {
    throw new Error("the server did not answer. Is factkit serve still running?");
  });
  if (response.ok) return response.text();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `the server answered with status ${response.status}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true"; // Unlike `disabled`, this keeps the keyboard's focus.
  progress.textContent = "Checking…";
  error.textContent = "";
  results.replaceChildren();
  try {
    results.innerHTML = await fetchCards(); // The server has escaped every text in it.
    const outcome = results.querySelector(".summary, .badge, p").textContent;
    progress.replaceChildren(
      Object.assign(document.createElement("span"), { className: "spoken", textContent: outcome }),
    );
  } catch (problem) {
    progress.textContent = "";
    error.textContent = `Not checked: ${problem.message}`;
  } finally {
    button.ariaDisabled = "false";
  }
});

claim.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});
