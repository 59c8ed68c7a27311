// A page's scripts are joined into one scope, so each file may use the top-level names of its neighbours.

import { globSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const VIEWER = "crackdist/report/assets/*.js";
const REVIEW = "crackdist/reviewing/assets/*.js";
const TOP_LEVEL_NAME = /^(?:const|let|class|(?:async )?function) (\w+)/gm;

function namesIn(...patterns) {
  const sources = globSync(patterns).map((file) => readFileSync(file, "utf8"));
  return Object.fromEntries(
    sources.flatMap((source) => [...source.matchAll(TOP_LEVEL_NAME)]).map(([, name]) => [name, "writable"]),
  );
}

const scripts = (files, ...neighbours) => ({
  files: [files],
  languageOptions: {
    sourceType: "script",
    globals: { ...globals.browser, ...namesIn(files, ...neighbours) },
  },
  rules: {
    ...js.configs.recommended.rules,
    eqeqeq: ["error", "smart"],
    "no-redeclare": ["error", { builtinGlobals: false }],
    "no-restricted-properties": [
      "error",
      ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
        property,
        message: "Names and notes must stay text.",
      })),
    ],
    "no-unused-vars": ["error", { vars: "local" }],
    "prefer-const": "error",
  },
});

export default [scripts(VIEWER), scripts(REVIEW, VIEWER)];
