// Reads a private key as PKCS#8 PEM, in OpenSSH's format or as a JWK. No message quotes any part of the text.
import { createPrivateKey, type JsonWebKey, type KeyObject } from "node:crypto";
import { wrongCall } from "../verify/core/errors.js";
import { MAKE_A_KEY, readLabel, wrongAlgorithm, type Label } from "./material.js";
import { PASSPHRASE_VARIABLE, readSecret } from "./secret.js";

export interface PrivateKey {
  key: KeyObject;
  label?: Label;
}

const PUBLIC = /PUBLIC KEY ?----|BEGIN CERTIFICATE|^(ssh|ecdsa|sk)-\S+ AAAA|"kty"/m;

export function looksPrivate(text: string): boolean {
  return /PRIVATE KEY-----|"d"\s*:/.test(text);
}

/** PEM pasted into YAML is often indented, and in a variable its line ends are often spelt `\n`. */
export function tidyPem(text: string): string {
  return text.replace(/(?:\\r)?\\n(?![^\n]*"[,}\]])/g, "\n").replace(/^[ \t]+|\r/gm, "");
}

export async function parsePrivateKey(text: string, file: string, passphrase?: string): Promise<PrivateKey> {
  if (!looksPrivate(text)) throw notPrivate(text, file);
  if (!text.includes("PRIVATE KEY-----")) return fromJwk(text, file);
  const pem = tidyPem(text);
  const label = readLabel(pem, file);
  const decode = pem.includes("BEGIN OPENSSH") ? await openSshDecoder() : decodePem;
  const plain = attempt(() => decode(pem));
  if (plain instanceof Error && !isLocked(pem, plain)) throw damaged(file);
  if (!(plain instanceof Error)) return { key: plain, label };
  const secret = passphrase ?? (await readSecret(PASSPHRASE_VARIABLE, "passphrase", file));
  const key = attempt(() => decode(pem, secret));
  if (key instanceof Error) {
    throw wrongCall("the passphrase is wrong", { file, hint: `Check ${PASSPHRASE_VARIABLE}, or what you typed.` });
  }
  return { key, label };
}

type Decoder = (pem: string, passphrase?: string) => KeyObject;

const decodePem: Decoder = (key, passphrase) => createPrivateKey({ key, passphrase });

async function openSshDecoder(): Promise<Decoder> {
  const { default: sshpk } = await import("sshpk");
  return (pem, passphrase) => {
    const block = pem.slice(pem.indexOf("-----BEGIN"));
    return createPrivateKey(sshpk.parsePrivateKey(block, "openssh", { passphrase }).toString("pkcs8"));
  };
}

function isLocked(pem: string, error: Error): boolean {
  return error.name === "KeyEncryptedError" || (pem.includes("ENCRYPTED") && pem.includes("-----END"));
}

function fromJwk(text: string, file: string): PrivateKey {
  const jwk = attempt(() => JSON.parse(text) as JsonWebKey);
  if (jwk instanceof Error) throw damaged(file);
  if (typeof jwk.kty === "string" && jwk.crv !== "Ed25519") throw wrongAlgorithm(jwk.crv ?? jwk.kty, file);
  const key = attempt(() => createPrivateKey({ key: jwk, format: "jwk" }));
  if (key instanceof Error) throw damaged(file);
  return { key, label: typeof jwk.kid === "string" ? { kid: jwk.kid } : undefined };
}

/** The decoders' own messages name OpenSSL's internals, or quote the input. */
export function attempt<T>(decode: () => T): T | Error {
  try {
    return decode();
  } catch (error) {
    return error as Error;
  }
}

function notPrivate(text: string, file: string): Error {
  if (PUBLIC.test(text)) {
    return wrongCall("this holds a public key, and signing needs the private one", {
      file,
      hint: "Give the file that `evseal keygen -o` wrote. It starts with BEGIN PRIVATE KEY.",
    });
  }
  return wrongCall(text.trim() === "" ? "this is empty, and a private key is needed" : "this is not a private key", {
    file,
    hint: `Give a key as PKCS#8 PEM, in OpenSSH's format or as a JWK. ${MAKE_A_KEY}`,
  });
}

function damaged(file: string): Error {
  return wrongCall("this private key is damaged or cut short", { file, hint: "Get a whole copy of it." });
}
