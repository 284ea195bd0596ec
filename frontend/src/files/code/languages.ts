import { useQuery } from "@tanstack/react-query";
import { refractor, type Syntax } from "refractor/core";
import { nameOf } from "../paths";

/** Each grammar, with the endings and whole names of its files. */
const grammars: [string, () => Promise<{ default: Syntax }>][] = [
  ["sh bash zsh bashrc zshrc profile", () => import("refractor/bash")],
  ["c h", () => import("refractor/c")],
  ["cc cpp cxx hh hpp", () => import("refractor/cpp")],
  ["cs", () => import("refractor/csharp")],
  ["css", () => import("refractor/css")],
  ["dart", () => import("refractor/dart")],
  ["dockerfile containerfile", () => import("refractor/docker")],
  ["ex exs", () => import("refractor/elixir")],
  ["go", () => import("refractor/go")],
  ["graphql gql", () => import("refractor/graphql")],
  ["tf hcl", () => import("refractor/hcl")],
  ["ini cfg editorconfig", () => import("refractor/ini")],
  ["java", () => import("refractor/java")],
  ["js mjs cjs jsx", () => import("refractor/jsx")],
  ["json jsonc", () => import("refractor/json")],
  ["kt kts", () => import("refractor/kotlin")],
  ["lua", () => import("refractor/lua")],
  ["makefile mk", () => import("refractor/makefile")],
  ["md markdown", () => import("refractor/markdown")],
  ["html htm xml svg vue svelte", () => import("refractor/markup")],
  ["nix", () => import("refractor/nix")],
  ["php", () => import("refractor/php")],
  ["proto", () => import("refractor/protobuf")],
  ["py pyi", () => import("refractor/python")],
  ["rb gemfile rakefile", () => import("refractor/ruby")],
  ["rs", () => import("refractor/rust")],
  ["scss", () => import("refractor/scss")],
  ["sql", () => import("refractor/sql")],
  ["swift", () => import("refractor/swift")],
  ["toml", () => import("refractor/toml")],
  ["tsx", () => import("refractor/tsx")],
  ["ts mts cts", () => import("refractor/typescript")],
  ["yaml yml", () => import("refractor/yaml")],
  ["zig", () => import("refractor/zig")],
];

const byEnding = new Map(grammars.flatMap(([endings, load]) => endings.split(" ").map((ending) => [ending, load])));

export function endingOf(path: string): string {
  return nameOf(path).split(".").at(-1)?.toLowerCase() ?? "";
}

/** The language of a file, once its grammar has loaded. */
export function useLanguage(path: string): string | undefined {
  const ending = endingOf(path);
  const load = byEnding.get(ending);
  return useQuery({
    queryKey: ["language", load && ending],
    enabled: Boolean(load),
    queryFn: async () => {
      const syntax = (await load?.())?.default as Syntax;
      refractor.register(syntax);
      return syntax.displayName;
    },
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: Number.POSITIVE_INFINITY,
  }).data;
}
