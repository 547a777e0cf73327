export default (pi) => {
  let call; // the one that other extensions may now be asking about

  // Show another extension's dialog as usual, and let roost answer it too. The first answer wins.
  async function either(asked, show, options, meaning) {
    const asking = ask(asked);
    const closing = new AbortController();
    const signal = options?.signal ? AbortSignal.any([options.signal, closing.signal]) : closing.signal;
    const dialog = show({ ...options, signal }).then((value) => ({ value }));
    const ours = asking.reply.then((reply) => (reply ? { value: meaning(reply), taken: true } : dialog));
    const first = await Promise.race([dialog, ours]).catch((error) => (asking.close(), Promise.reject(error)));
    closing.abort();
    asking.close(first.taken);
    return first.value;
  }

  // All extensions share one `ui`.
  function listenIn(ui, cwd) {
    if (ui.roost) return;
    const { confirm, select } = ui;
    ui.roost = true;
    ui.confirm = (title, message, options) =>
      either(
        call ?? { tool_name: "confirm", tool_input: { title, message }, cwd },
        (more) => confirm(title, message, more),
        options,
        (reply) => reply.approve,
      );
    ui.select = (title, labels, options) => {
      const show = (more) => select(title, labels, more);
      if (labels.join() === "Yes,No") {
        const asked = call ?? { tool_name: "confirm", tool_input: { title }, cwd };
        return either(asked, show, options, (reply) => (reply.approve ? "Yes" : "No"));
      }
      const asked = { tool_name: "select", tool_input: { title, labels }, cwd };
      return either(asked, show, options, (reply) => reply.chosen?.[0]?.[0]);
    };
  }

  pi.on("session_start", async (_, { ui, cwd }) => {
    listenIn(ui, cwd);
    await start();
  });
  pi.on("tool_call", async ({ toolName, input }, { cwd }) => {
    const made = { tool_name: toolName, tool_input: input, cwd };
    const reason = await check(made);
    call = reason ? undefined : made;
    return reason ? { block: true, reason } : undefined;
  });
  for (const event of ["tool_execution_update", "tool_execution_end", "agent_end"]) pi.on(event, () => void (call = undefined));
};
