export type FindingKind =
  | 'dead-path'
  | 'dead-script'
  | 'package-manager'
  | 'broken-import'
  | 'circular-import'
  | 'bare-at'
  | 'not-loaded'
  | 'empty'
  | 'shadowed'
  | 'other-name'
  | 'repeated'
  | 'credential'
  | 'too-large';

export interface LintFinding {
  path: string;
  /** In the file, from 1. */
  line: number;
  kind: FindingKind;
  message: string;
  cure: string;
  /** The path or command that is no longer true, as the file writes it. */
  deadFact?: string;
}

/** What a check finds, before it is told which file it is about. */
export type Finding = Omit<LintFinding, 'path'>;
