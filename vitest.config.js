import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    // Generous on purpose: no test measures speed, and many start real processes.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Most of a worker's time goes in waiting for such a process.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // The built code runs as users get it, untransformed.
    server: { deps: { external: [/\/dist\/src\//] } },
    env: {
      AWS_EC2_METADATA_DISABLED: "true",
      // Given extra certificates, each Node process parses every root as it starts. Only npm needs them.
      NODE_EXTRA_CA_CERTS: "",
      CA_CERTS_FOR_NPM: process.env.NODE_EXTRA_CA_CERTS ?? "",
    },
  },
});
