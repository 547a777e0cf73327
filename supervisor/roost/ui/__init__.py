"""The workspace: a compositor that draws hosts' rows, a sidebar and dialogs straight to the outer terminal."""
