import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../../dist/src/verify/index.js";
import { scratch } from "../support/run.js";
import { CASES, argumentsIn, outcomeOf, writeCase } from "./cases/index.js";

const root = scratch();

test.for(CASES)("$name", async ({ name, make, ...expected }) => {
  const folder = join(root, name);
  const report = await verify(...argumentsIn(folder, await writeCase(await make(), folder)));
  expect(outcomeOf(report, expected.codes)).toEqual(expected);
});
