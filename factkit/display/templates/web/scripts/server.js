// Asking the server, and reading a file to send to it.

const MAX_FILE_BYTES = 5_000_000;

async function ask(route, body, signal) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`review/${route}`, { ...post, signal }).catch(() => {
    throw new Error("the server did not answer. Is factkit serve still running?");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `the server answered with status ${response.status}`);
}

// Its text, and a remark if its encoding had to be guessed. Excel saves CSV in Windows-1252 unless told not to.
async function readFile(file) {
  if (file.size > MAX_FILE_BYTES)
    throw new Error(`${file.name} is over the limit of 5 MB; use factkit verify`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  try {
    return [new TextDecoder(encoding, { fatal: true }).decode(bytes), ""];
  } catch {
    return [
      new TextDecoder("windows-1252").decode(bytes),
      " It is not UTF-8, so it was read as Windows-1252.",
    ];
  }
}
