// Colouring for LLVM IR and AMDGCN assembly, as data for Monaco.

import type { editor, languages } from "monaco-editor/editor";

const OPCODES = `define declare attributes target type global constant alias ret br switch unreachable call tail
  fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor
  extractelement insertelement shufflevector extractvalue insertvalue
  alloca load store fence cmpxchg atomicrmw getelementptr icmp fcmp phi select freeze asm
  trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast`.split(/\s+/);
const TYPES = "void half bfloat float double fp128 ptr addrspace label token metadata x".split(" ");
const CONSTANTS = "true false null none undef poison zeroinitializer splat".split(" ");

const COMMENT: languages.IMonarchLanguageRule = [/;.*/, "comment"];
const STRING: languages.IMonarchLanguageRule = [/c?"[^"]*"?/, "string"];
const NUMBER: languages.IMonarchLanguageRule = [/-?(?:0x[\dA-Za-z]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)/, "number"];

export const grammars: Record<string, languages.IMonarchLanguage> = {
  llvm: {
    opcodes: OPCODES,
    types: TYPES,
    constants: CONSTANTS,
    tokenizer: {
      root: [
        COMMENT,
        [/^\s*[-\w.$]+:/, "label"],
        [/%(?:[-\w.$]+|"[^"]*")/, "variable"],
        [/@(?:[-\w.$]+|"[^"]*")/, "label"],
        [/[!#][-\w.$]*/, "attribute"],
        STRING,
        [/i\d+\b/, "type"],
        NUMBER,
        [
          /[a-z_]\w*/,
          { cases: { "@opcodes": "keyword", "@types": "type", "@constants": "number", "@default": "attribute" } },
        ],
      ],
    },
  },
  amdgcn: {
    tokenizer: {
      root: [
        COMMENT,
        [/^(?:[\w.$]+|"[^"]*"):/, "label"],
        [/^\s*\.\w+/, "attribute"],
        [/^\s+[a-z]\w*/, "keyword"],
        [/v_dual_\w+/, "keyword"],
        [/\.LBB\w+/, "label"],
        [/[va](?:\d+(?:\.[lh])?\b|\[\d+:\d+\])/, "variable"],
        [/(?:s|ttmp)(?:\d+\b|\[\d+:\d+\])|(?:vcc|exec|flat_scratch)(?:_lo|_hi)?\b|(?:m0|scc|null)\b/, "type"],
        STRING,
        NUMBER,
        [/[A-Za-z_][\w.]*/, "attribute"],
      ],
    },
  },
};

/** Each colour in the light theme and in the dark one. The backgrounds match `--surface` in the style sheet. */
const TOKEN_COLOURS = {
  "": ["#1f2430", "#d7dbe4"],
  comment: ["#636c7c", "#8d96a8"],
  keyword: ["#3b35b8", "#b1b4ff"],
  type: ["#0b6e75", "#66cfd4"],
  variable: ["#1f2430", "#d7dbe4"],
  label: ["#a12378", "#f29bd2"],
  number: ["#96490a", "#f0b578"],
  string: ["#2a7031", "#96d39a"],
  attribute: ["#545d6e", "#a3abbb"],
} as const;
const EDITOR_COLOURS = {
  "editor.background": ["#ffffff", "#15171e"],
  "editor.foreground": TOKEN_COLOURS[""],
  "editorLineNumber.foreground": ["#6e7787", "#7d8698"],
  "editorLineNumber.dimmedForeground": ["#6e7787", "#7d8698"],
  "editorLineNumber.activeForeground": TOKEN_COLOURS[""],
  "scrollbarSlider.background": ["#1f243020", "#d7dbe420"],
  "editor.lineHighlightBorder": ["#c5cad6", "#464d60"],
} as const;

function theme(base: editor.BuiltinTheme, shade: 0 | 1): editor.IStandaloneThemeData {
  return {
    base,
    inherit: true,
    rules: Object.entries(TOKEN_COLOURS).map(([token, colours]) => ({ token, foreground: colours[shade] })),
    colors: Object.fromEntries(Object.entries(EDITOR_COLOURS).map(([name, colours]) => [name, colours[shade]])),
  };
}

export const themes = { "wavebolt-light": theme("vs", 0), "wavebolt-dark": theme("vs-dark", 1) };
