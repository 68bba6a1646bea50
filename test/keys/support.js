import { createPublicKey, verify } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { run, scratch } from "../support/run.js";

export const MESSAGE = Buffer.from("DSSEv1 4 test 5 hello");

export function fileWith(content, { name = "key", mode } = {}) {
  const path = join(scratch(), name);
  writeFileSync(path, content, { mode });
  return path;
}

/** Runs a program that sets a test up, and gives what it printed. */
export async function must(program, args, options) {
  const { status, stdout, stderr } = await run(program, args, options);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

export const rawPublic = (key) => Buffer.from(key.export({ format: "jwk" }).x, "base64url");

/** By `node:crypto`, which is not what evseal checks signatures with. */
export async function expectSigns(signer, publicKey = signer.publicKey) {
  const jwk = { kty: "OKP", crv: "Ed25519", x: Buffer.from(publicKey).toString("base64url") };
  expect(verify(null, MESSAGE, createPublicKey({ key: jwk, format: "jwk" }), await signer.sign(MESSAGE))).toBe(true);
}

/** The error for the user that a call ends in, as the command would print it. */
export async function refusalOf(promise) {
  const error = await promise.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error?.name, error?.stack).toBe("EvsealError");
  return `${error.message}\n${error.hint ?? ""}`;
}
