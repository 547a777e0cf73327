"""A seeded fault soak: prompts flow through real CLIs while roost's processes, connections and agents are killed.

`world` sets the panes up, `prompts` says what is sent, `users` send, answer and land, `backlog` sees `tasks` through,
and `faults` kill. Then `evidence` gathers what happened. `audit` judges each pane, `landed` each base branch, and
`decoys` the sandboxes. The seed fixes every choice; when each takes effect is up to the scheduler.
"""
