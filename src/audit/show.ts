import { parseReference } from "../verify/desk/reference.js";
import { scoutEvent, type Scout } from "../verify/desk/story/scout.js";
import { tellStory, type Story } from "../verify/desk/story/story.js";
import { withHost } from "../verify/node/host.js";
import { sourceAt } from "../verify/node/sources.js";
import { passOver, refusePipe, type EvidenceOptions } from "./evidence.js";

/** One action's story for `event:ID`; for any other `KIND:ID`, that record and the events that name it. */
export async function show(bundle: string, name: string, options: EvidenceOptions = {}): Promise<Story> {
  if (parseReference(name).kind === "event") await refusePipe(bundle);
  const scout: Scout = (id) => withHost(1, async (host) => scoutEvent(host, await sourceAt(bundle), id));
  return tellStory(passOver(bundle, options), name, scout);
}
