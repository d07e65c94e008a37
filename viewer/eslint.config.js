import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const textOnlyMessage = "Render model and visitor output as text, never as HTML.";

export default defineConfig(
  { ignores: ["src/api/generated", "*.js"] },
  js.configs.recommended,
  typescript.configs.recommendedTypeChecked,
  hooks.configs.flat.recommended,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: textOnlyMessage },
        {
          selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: textOnlyMessage,
        },
      ],
    },
  },
);
