// What keeps the verifier independent, and the code free of cycles.
import { readFileSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { ROOT } from "../support/run.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const sources = ["cli", "src"]
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)))
  .filter((path) => path.endsWith(".ts") && !/\/(dist|node_modules|generated)\//.test(path));
const resolved = (from, name) => relative(ROOT, join(ROOT, dirname(from), name)).replace(/\.js$/, ".ts");
const importsIn = (text, path) =>
  ts
    .preProcessFile(text)
    .importedFiles.map(({ fileName }) => (fileName.startsWith(".") ? resolved(path, fileName) : fileName));
const [root, verifier] = ["package.json", "src/verify/package.json"].map((path) => JSON.parse(read(path)));

test("the verifier imports nothing from the rest, and nothing that opens a socket or starts a program", () => {
  const names = sources.filter((path) => path.startsWith("src/verify/")).flatMap((path) => importsIn(read(path), path));
  expect(names.filter((name) => /^(src|cli)\//.test(name) && !name.startsWith("src/verify/"))).toEqual([]);
  const builtIn = ["crypto", "fs", "fs/promises", "module", "os", "path", "util", "v8", "worker_threads", "zlib"];
  expect(names.filter((name) => name.startsWith("node:") && !builtIn.includes(name.slice(5)))).toEqual([]);
  expect(names.filter((name) => ["canonicalize", "merkletreejs", "tar-stream"].includes(name))).toEqual([]);
});

test("no modules import each other in a cycle", () => {
  const done = new Set();
  const visit = (path, trail) => {
    expect(trail, "a cycle").not.toContain(path);
    if (done.has(path) || !sources.includes(path) || path.endsWith(".d.ts")) return;
    for (const name of importsIn(read(`dist/${path.replace(/\.ts$/, ".js")}`), path)) visit(name, [...trail, path]);
    done.add(path);
  };
  for (const path of sources) visit(path, []);
  expect(done.size).toBeGreaterThan(100);
});

test("both packages have one version, and the verifier's dependencies are the root's", () => {
  expect(verifier).toMatchObject({ version: root.version, engines: root.engines });
  expect(root).toMatchObject({
    dependencies: verifier.dependencies,
    optionalDependencies: verifier.optionalDependencies,
  });
});

test("the lock file names no registry", () => {
  expect(read("package-lock.json")).not.toContain('"resolved"');
});
