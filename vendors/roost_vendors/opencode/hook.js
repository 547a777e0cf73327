export const Roost = async ({ client, directory }) => {
  const running = new Map(); // each call's tool and arguments, by its id
  const open = new Map(); // each question, by its id
  start();

  // The client's own methods take no reason for a denial, and know no questions.
  async function post(url, body) {
    const { error } = await client._client.post({ url, body, headers: { "Content-Type": "application/json" } });
    return !error;
  }

  async function put(id, call, give) {
    const asking = ask({ ...call, cwd: directory });
    open.set(id, asking);
    const reply = await asking.reply;
    if (!open.delete(id)) return;
    asking.close(reply && (await give(reply).catch(() => false)));
  }

  function permission({ id, permission, patterns, metadata, tool }) {
    const call = running.get(tool?.callID);
    const own = permission === call?.tool || permission === "edit";
    // A call may need further permissions, as for a folder outside the project. No rule on commands grants those.
    const asked = own
      ? { tool_name: call?.tool ?? permission, tool_input: { ...call?.args, ...metadata } }
      : { tool_name: permission, tool_input: { patterns, ...metadata, call } };
    put(id, asked, ({ approve, reason }) =>
      post(`/permission/${id}/reply`, { reply: approve ? "once" : "reject", message: reason ?? undefined }),
    );
  }

  function question({ id, questions }) {
    put(id, { tool_name: "question", tool_input: { questions } }, ({ approve, chosen }) =>
      approve ? post(`/question/${id}/reply`, { answers: chosen }) : post(`/question/${id}/reject`, {}),
    );
  }

  function close(id) {
    open.get(id)?.close();
    open.delete(id);
  }

  const sessions = new Map(); // the session of each question, as an interrupt withdraws it with no event
  return {
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      const reason = await check({ tool_name: tool, tool_input: args, cwd: args?.workdir ?? directory });
      if (reason) throw new Error(reason);
      running.set(callID, { tool, args });
    },
    "tool.execute.after": async ({ callID }) => void running.delete(callID),
    event: async ({ event: { type, properties } }) => {
      if (type === "permission.asked" || type === "question.asked") {
        sessions.set(properties.id, properties.sessionID);
        // Under --auto it asks all the same, and answers itself at once.
        const begin = type === "question.asked" ? question : permission;
        setTimeout(() => sessions.has(properties.id) && begin(properties), 150);
      } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        sessions.delete(properties.requestID);
        close(properties.requestID);
      } else if (type === "session.idle") {
        for (const [id, session] of sessions) if (session === properties.sessionID) sessions.delete(id), close(id);
      }
    },
  };
};
