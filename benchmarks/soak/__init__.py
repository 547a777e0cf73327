"""A seeded fault soak: prompts flow through real CLIs while roost's processes, connections and agents are killed.

`world` sets the panes up, `prompts` says what is sent, `users` send and answer, and `faults` kill. Then `evidence`
gathers what happened, and `audit` judges it. The seed fixes every choice; when each lands is up to the scheduler.
"""
