// Which files were read, and which were skipped and why.

function showDocuments() {
  const menu = byId("documents");
  menu.hidden = !page.documents;
  if (!page.documents) return;
  const { name, sentences, files, skipped } = page.documents;
  const warning = skipped?.count && [", ", make("b", {}, `${figure(skipped.count)} skipped`)];
  fill(menu.firstElementChild, make("bdi", {}, name), `: ${counted(files.count, "file")}`, warning);
  const withReason = ({ path, reason }) => [
    make("bdi", {}, path),
    " ",
    make("bdi", { class: "quiet" }, reason),
  ];
  fill(
    menu.lastElementChild,
    skipped?.count && fileList("Skipped", skipped, withReason),
    fileList(`Read: ${counted(sentences, "sentence")}`, files, (path) => make("bdi", {}, path)),
    !skipped &&
      make("p", { class: "quiet" }, "An index keeps no list of skipped files. “factkit index” names them."),
  );
}

function fileList(heading, { count, listed }, describe) {
  const rest = count > listed.length && make("li", {}, `and ${figure(count - listed.length)} more`);
  return [
    make("h2", {}, heading),
    make(
      "ul",
      {},
      listed.map((file) => make("li", {}, describe(file))),
      rest,
    ),
  ];
}

// The server reads changed files when it is asked.
async function refreshDocuments() {
  const warning = "The list of files may be out of date";
  if (!page.documents) return;
  try {
    const documents = await ask("documents");
    if (byId("error").textContent.startsWith(warning)) showError("");
    if (JSON.stringify(documents) === JSON.stringify(page.documents)) return;
    page.documents = documents;
    showDocuments();
    showDetail();
  } catch (problem) {
    showError(`${warning}: ${problem.message}`);
  }
}
