import { byteSize, grouped, lineAt } from '../../core/text.ts';
import type { Finding } from '../finding.ts';
import type { Subject } from '../subject.ts';

/** The finding stands at the line where the file passes its cap. */
export function overCap({ fileText, maxBytes }: Subject): Finding[] {
  const size = byteSize(fileText);
  if (size <= maxBytes) return [];
  return [
    {
      line: lineAt(fileText, Buffer.from(fileText).toString('utf8', 0, maxBytes).length),
      kind: 'too-large',
      message: `The file has ${grouped(size)} bytes, and passes its cap of ${grouped(maxBytes)} here.`,
      cure: 'Shorten it, or run "gemini-evolve evolve --goal shrink" on it.',
    },
  ];
}
