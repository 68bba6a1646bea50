/** Signs with an Ed25519 key, wherever that key is kept. */
export interface Signer {
  /** The id under which verifiers look the key up. */
  readonly keyId: string;
  /** The 32 bytes. */
  readonly publicKey: Uint8Array;
  /** Pure Ed25519 over a message of at most 1,024 bytes. */
  sign(message: Uint8Array): Promise<Uint8Array>;
}

/** A key that is held in this process, and so can sign records in bulk. */
export interface LocalKey extends Signer {
  /** The 32 secret bytes. */
  readonly seed: Uint8Array;
}

export interface KeyOptions {
  /** By default the id that `keygen` gave the key, else its RFC 7638 thumbprint. */
  keyId?: string;
  /** For a protected key. By default `EVSEAL_KEY_PASSPHRASE`; without that, a terminal is asked. */
  passphrase?: string;
}
