/** What stands under "Gemini CLI" in a list of files. */
export function loadingLabel({ loaded, otherAgent }: { loaded: boolean; otherAgent: boolean }): string {
  if (loaded) return 'loaded';
  return otherAgent ? 'not loaded (other agent)' : 'not loaded';
}
