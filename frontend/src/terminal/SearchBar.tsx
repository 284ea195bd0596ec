import { CaseSensitive, ChevronDown, ChevronUp, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { IconButton } from "../kit/Button";
import { useStore } from "../kit/store";
import { theme } from "../kit/theme";
import { matchColours } from "./colours";
import type { Screen } from "./screen";

/** The search stops counting here. */
const maxMatches = 1000;

export function SearchBar({ screen, asked }: { screen: Screen; asked: number }) {
  const { search, terminal } = screen;
  const input = useRef<HTMLInputElement>(null);
  const [term, setTerm] = useState(() => terminal.getSelection().split("\n")[0] ?? "");
  const [caseSensitive, setCaseSensitive] = useState(false);
  const [{ resultIndex, resultCount }, setResults] = useState({ resultIndex: -1, resultCount: 0 });
  const colours = useStore(theme);

  useEffect(() => {
    if (asked) {
      input.current?.focus();
      input.current?.select();
    }
  }, [asked]);
  useEffect(() => {
    const listener = search.onDidChangeResults(setResults);
    return () => listener.dispose();
  }, [search]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the matches' colours follow the theme
  useEffect(() => {
    // The newest output is the likeliest, so the search starts from the end.
    terminal.clearSelection();
    search.findPrevious(term, { caseSensitive, decorations: matchColours() });
    return () => search.clearDecorations();
  }, [search, terminal, term, caseSensitive, colours]);

  const step = (way: "findNext" | "findPrevious") => search[way](term, { caseSensitive, decorations: matchColours() });
  const close = () => {
    screen.find(false);
    terminal.focus();
  };
  const total = resultCount >= maxMatches ? `${maxMatches}+` : resultCount;
  const found =
    resultCount === 0 ? "No matches" : resultIndex < 0 ? `${total} matches` : `${resultIndex + 1} of ${total}`;
  return (
    <search className="terminal-search" onKeyDown={({ key }) => key === "Escape" && close()}>
      <input
        ref={input}
        className="input"
        aria-label="Find in the terminal"
        placeholder="Find"
        autoComplete="off"
        spellCheck={false}
        value={term}
        onChange={({ target }) => setTerm(target.value)}
        onKeyDown={({ key, shiftKey }) => key === "Enter" && step(shiftKey ? "findNext" : "findPrevious")}
      />
      <output className="soft">{term && found}</output>
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        aria-pressed={caseSensitive}
        onClick={() => setCaseSensitive(!caseSensitive)}
      />
      <IconButton icon={ChevronUp} label="Previous match" onClick={() => step("findPrevious")} />
      <IconButton icon={ChevronDown} label="Next match" onClick={() => step("findNext")} />
      <IconButton icon={X} label="Close the search" onClick={close} />
    </search>
  );
}
