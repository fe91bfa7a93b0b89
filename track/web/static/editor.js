// The browser's half of saving; track/workspace/drafts.py decides what happens to the file.
// Text that the server has not confirmed is also in localStorage, where the next page finds it.

const answer = (() => {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const noticesKey = `notices:${location.pathname}`;
  let editor, where, backupKey;
  let base; // what the file held when it last agreed with the editor
  let keep = false; // whether the text deserves a copy before the file's newer text replaces it
  let graded; // the text that the results are about
  let paused = false;
  let queue = Promise.resolve();
  let waiting = null;

  const text = () => editor.editor.state.doc.toString();
  const say = (id, words) => {
    const element = document.getElementById(id);
    if (element.textContent !== words) element.textContent = words;
  };

  async function attach(id, place) {
    await Vue.nextTick(); // the editor is mounted before the page around it
    [editor, where] = [getElement(id), place];
    const view = await editor.editorPromise;
    base = text();
    backupKey = `draft:${where.file}:${crypto.randomUUID()}`;
    const { EditorView, StateEffect } = await import("nicegui-codemirror");
    const extensions = [
      EditorView.updateListener.of((update) => update.docChanged && changed()),
      EditorView.contentAttributes.of({ "aria-label": "Your code" }),
    ];
    view.dispatch({ effects: StateEffect.appendConfig.of(extensions) });
    dark.addEventListener("change", recolour);
    recolour();
    showNotices();
    queue = queue.then(recover).catch(complain);
    await sync();
    keep = true;
    setInterval(sync, 1000); // to notice other editors, and to retry
  }

  function recolour() {
    editor.setTheme(dark.matches ? "githubDark" : "githubLight");
    emitEvent("colours", dark.matches ? "dark" : "light");
  }

  function changed() {
    document.body.classList.toggle("edited", graded !== undefined && graded !== text());
    if (text() !== base) say("saved", "Saving…");
    sync();
    backUp();
  }

  function backUp(even = false) {
    if (text() === base && !even) localStorage.removeItem(backupKey);
    else localStorage.setItem(backupKey, JSON.stringify({ text: text(), base }));
  }

  async function post(action, edit) {
    const response = await fetch(`/draft/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...where, ...edit }),
    }).catch(() => null);
    if (!response?.ok) {
      throw Error(
        `The server is not answering. Your text is kept in this browser: run ` +
          `“track serve --port ${location.port}” and open this lesson again.`,
      );
    }
    const reply = await response.json();
    if (reply.error) throw Error(reply.error);
    return reply;
  }

  // One request at a time, each with the newest text. Resolves to whether it succeeded.
  function sync() {
    waiting ??= queue = queue.then(() => {
      waiting = null;
      return paused ? false : exchange().then(() => true, complain);
    });
    return waiting;
  }

  async function exchange() {
    const sent = text();
    const reply = await post("sync", { text: sent, base, keep });
    if (reply.text === sent) {
      keep ||= sent !== base;
      base = sent;
    } else if (text() === sent) {
      [base, keep] = [reply.text, false];
      editor.setEditorValue(base);
    } else {
      return; // typed over meanwhile: the next request saves that, and keeps the file's version
    }
    if (reply.notice) tell(reply.notice);
    say("unsaved", "");
    if (text() === base) say("saved", reply.status);
    backUp();
  }

  function complain(error) {
    if (text() !== base) say("saved", "Not saved");
    say("unsaved", error.message);
    queueMicrotask(() => backUp(keep)); // the file may be replaced while we cannot see it
    return false;
  }

  async function recover() {
    for (const [key, stored] of Object.entries(localStorage)) {
      if (!key.startsWith(`draft:${where.file}:`) || key === backupKey) continue;
      const reply = await post("recover", JSON.parse(stored));
      if (reply.notice) tell(reply.notice);
      if (localStorage.getItem(key) === stored) localStorage.removeItem(key);
      if (text() === base) editor.setEditorValue((base = reply.text));
    }
  }

  // A notice says where a version went, so it stays, through reloads, until it is dismissed.
  const notices = () => JSON.parse(sessionStorage.getItem(noticesKey) ?? "[]");

  function tell(words, shown = true) {
    const others = notices().filter((notice) => notice !== words);
    sessionStorage.setItem(noticesKey, JSON.stringify(shown ? [...others, words] : others));
    showNotices();
  }

  function showNotices() {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const rows = notices().map((words) => {
      const row = make("div", { className: "notice", role: "alert" });
      const dismiss = make("button", { textContent: "OK", onclick: () => tell(words, false) });
      row.append(make("span", { textContent: words }), dismiss);
      return row;
    });
    document.getElementById("notices").replaceChildren(...rows);
  }

  async function run(bonus = false) {
    const source = text();
    if (source !== base && !(await sync())) return;
    graded = source;
    document.body.classList.toggle("edited", graded !== text());
    emitEvent("run", { source, bonus });
  }

  async function reset() {
    if (editor) await sync(); // if this fails, the text comes back from localStorage
    paused = true;
    emitEvent("reset");
  }

  function reload(notice) {
    tell(notice);
    location.reload();
  }

  // Caught on the way down, before CodeMirror takes Ctrl-Enter to mean a new line.
  function shortcut(event) {
    // CodeMirror's own way out is lost when Esc also closes its list of completions.
    if (event.key === "Escape") editor?.editor.setTabFocusMode(5000);
    const action = { Enter: run, s: sync }[event.key];
    if (!editor || !action || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
  addEventListener("keydown", shortcut, { capture: true });

  return { attach, run, reset, reload, focus: () => editor?.editor.focus() };
})();
