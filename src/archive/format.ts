// The shapes of a receipt, which come from its published schema.
export type {
  ArchivedBundle,
  ArchivedCopy,
  ArchiveReceipt,
  Lock,
  StoredObject,
} from "../verify/core/generated/archive.js";
