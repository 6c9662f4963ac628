// What a check's state is, and how it is worded.
// An item is a claim, a passage or an answer, with a check for each sentence. A check's `state` is the
// model's verdict, and its `correction` is the reviewer's.

// In the order in which they need a look.
const STATES = {
  REFUTES: "Refuted",
  DISPUTED: "Disputed",
  "NOT ENOUGH INFO": "Not enough info",
  SUPPORTS: "Supported",
  SKIPPED: "Not checked",
};
const LABELS = ["SUPPORTS", "REFUTES", "NOT ENOUGH INFO"];

const stateOf = (check) => check.correction ?? check.state;
const isDoubtful = (check) => !["SUPPORTS", "SKIPPED"].includes(stateOf(check));
const needsLook = (check) => !check.correction && isDoubtful(check);
const reviewWord = (check) =>
  !check.correction ? "" : check.correction === check.state ? "confirmed" : "corrected";

// Lower comes first: what nobody has reviewed, then the worse verdict, then the less supported.
function urgency(check) {
  return (
    100 * Boolean(check.correction) + 2 * Object.keys(STATES).indexOf(stateOf(check)) + (check.support ?? 1)
  );
}

function countStates(checks) {
  const counts = Object.fromEntries(Object.keys(STATES).map((state) => [state, 0]));
  for (const check of checks) counts[stateOf(check)] += 1;
  return counts;
}

function tally(checks) {
  const counts = Object.entries(countStates(checks)).filter(([, count]) => count);
  return counts.map(([state, count]) => `${figure(count)} ${STATES[state].toLowerCase()}`).join(", ");
}

// The state that stands for a whole answer or passage, and its name.
function outcomeOf(item) {
  const counts = countStates(item.checks);
  const state = ["REFUTES", "NOT ENOUGH INFO", "DISPUTED", "SUPPORTS", "SKIPPED"].find(
    (name) => counts[name],
  );
  return [state, ["REFUTES", "NOT ENOUGH INFO"].includes(state) ? "Unsupported" : STATES[state]];
}

const sign = () => make("span", { class: "sign", "aria-hidden": true });
const verdictTag = (state, name = STATES[state]) =>
  make("span", { class: "verdict", "data-label": state }, sign(), name);
