// The form: checking typed text, with progress and a way to cancel.

const tasks = new Set();

const isUploading = (added) => [...tasks].some((task) => task.added === added);
const cancelChecks = () => tasks.forEach((task) => task.controller.abort());

const pastedContext = () =>
  byId("own-context").open && byId("context").value.trim() ? byId("context").value : null;

function setUpForm() {
  byId("form").addEventListener("submit", (event) => {
    event.preventDefault();
    checkText();
  });
  byId("text").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    checkText();
  });
  byId("upload").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", ({ target }) => {
    if (target.files.length) checkFile(target.files[0]);
    target.value = ""; // So that the same file can be chosen again.
  });
  byId("cancel").addEventListener("click", cancelChecks);
}

function showProgress(outcome = "") {
  const upload = [...tasks].find((task) => task.total);
  const typed = [...tasks].filter((task) => task.request).length;
  if (!tasks.size && document.activeElement === byId("cancel")) byId("text").focus();
  byId("working").hidden = !tasks.size;
  if (upload) Object.assign(byId("progress"), { max: upload.total, value: upload.done });
  else byId("progress").removeAttribute("value");
  const running = upload
    ? `Checking ${upload.name}: ${figure(upload.done)} of ${figure(upload.total)}.`
    : "Checking…";
  const waiting = typed - !upload > 0 && `${figure(typed - !upload)} more waiting.`;
  fill(byId("status"), [outcome, tasks.size && running, waiting].filter(Boolean).join(" "));
}

// `work` gives a sentence on how it went.
async function runTask(details, work) {
  const task = { ...details, added: Date.now(), controller: new AbortController() };
  const { signal } = task.controller;
  let outcome = "";
  tasks.add(task);
  showError("");
  showProgress();
  try {
    await loaded;
    outcome = await work(task, (route, body) => ask(route, body, signal));
    refreshDocuments();
  } catch (problem) {
    if (signal.aborted) outcome = "Cancelled.";
    else showError(`Not checked: ${problem.message}`);
  }
  tasks.delete(task);
  showProgress(outcome);
  showSummary();
}

function checkText() {
  const text = byId("text").value;
  const context = pastedContext();
  const question = (context && byId("question").value.trim()) || null;
  const request = JSON.stringify([text, context, question]);
  if (!text.trim()) return showError("Type or paste the text to check.");
  if ([...tasks].some((task) => task.request === request)) return showProgress("That is already under way.");
  runTask({ request }, async (task, post) => {
    const numbers = review.items.filter((item) => !item.upload).map((item) => Number(item.id));
    task.id = Math.max(0, ...numbers, ...[...tasks].map((other) => other.id ?? 0)) + 1;
    const [item] = await post("text", { id: task.id, text, context, question });
    addItems([item], task.added);
    showOnly({ filter: "ALL", search: "", order: "newest" });
    select(mostUrgent(item.checks));
    byId("headline").scrollIntoView({ block: "nearest" });
    if (byId("list").getBoundingClientRect().top > innerHeight - 100) byId("results").scrollIntoView();
    return `Checked against ${context ? "the context" : "the documents"}: ${tally(item.checks)}.`;
  });
}
