"""An agent's questions: seeing them, judging them by the policy, and answering them."""
