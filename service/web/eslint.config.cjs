// scripts/lint runs ESLint on the page with these rules.
const globals = require("globals");
const { recommended } = require("@eslint/js").configs;

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

module.exports = [
  recommended,
  {
    languageOptions: { globals: { ...globals.browser, CodeMirror: "readonly" } },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-globals": ["error", "event", "name", "status", "stop", "close", "length", "top", "open"],
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Data stays text." }))],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
