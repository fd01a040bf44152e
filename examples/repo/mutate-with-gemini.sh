#!/bin/sh
# A mutator that asks Gemini CLI for one change. It runs with your own settings and login, in a throwaway checkout.
# auto_edit lets the agent edit files without asking; --skip-trust accepts the checkout without loading its settings.
# Gemini CLI 0.38 has no --skip-trust and needs none: drop it there.
{
  echo "Make one focused change to this repository that will $GEMINI_EVOLVE_DIRECTION its score."
  echo "evaluate.mjs computes the score; read it, but change only route.txt."
  echo "The score is now $GEMINI_EVOLVE_PARENT_SCORE, and the last evaluation printed:"
  tail -n 40 "$GEMINI_EVOLVE_PARENT_OUTPUT"
} | gemini --skip-trust --approval-mode auto_edit -m "${GEMINI_EVOLVE_MUTATOR_MODEL:-gemini-3-flash-preview}" -p ""
