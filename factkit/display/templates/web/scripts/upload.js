// Checking a file of claims or answers, a few at a time.

const CLAIMS_A_REQUEST = 8; // Few, so that progress is smooth and typed text need not wait long.

function checkFile(file) {
  const context = pastedContext();
  runTask({ name: file.name }, async (task, post) => {
    const [text, remark] = await readFile(file);
    const { claims, answers } = await post("file", { name: file.name, text, has_context: Boolean(context) });
    const upload = { name: file.name, total: (claims ?? answers).length, noun: claims ? "claim" : "answer" };
    const checkFrom = async (first) => {
      if (answers) return post("text", answers[first]);
      if (!context) return post("claims", { claims: claims.slice(first, first + CLAIMS_A_REQUEST) });
      return (await post("text", { id: claims[first].id, text: claims[first].claim, context })).map(asClaim);
    };
    Object.assign(task, { total: upload.total, done: 0 });
    showOnly({ filter: "ALL", search: "", order: "attention" });
    let untouched = list.selected;
    while (task.done < task.total) {
      showProgress();
      const items = await checkFrom(task.done);
      addItems(items, task.added, { upload });
      task.done += items.length;
      // The list is sorted anew only until the reviewer starts on it. After that, results join its end.
      const isUntouched = list.selected === untouched && !byId("panes").contains(document.activeElement);
      if (isUntouched) select(null);
      showList({ keepOrder: !isUntouched });
      if (isUntouched) untouched = list.selected;
    }
    const against = answers
      ? "their own context"
      : context
        ? "the context"
        : page.documents
          ? "the documents"
          : "their own evidence";
    return `Checked ${counted(upload.total, upload.noun)} from ${file.name} against ${against}.${remark}`;
  });
}

// Against a context, a claim is checked as an answer would be. It need not keep a copy of that context.
function asClaim({ id, checks, body }) {
  if (checks.length > 1) return { kind: "passage", id, checks, body, record: {} };
  return { kind: "claim", id, checks: [{ ...checks[0], id }], record: {} };
}
