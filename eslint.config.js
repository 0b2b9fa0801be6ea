import js from "@eslint/js";

export default [
  { ignores: ["build*/", "state/"] },
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc checks names, against the browser's real API.
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-len": ["error", 120],
      // Foreign text must never become markup.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
];
