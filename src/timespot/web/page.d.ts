// The page's types, for the checker only. Times are seconds. Inside the page a video is named by its `content`.

// What the server sends. `make lint` generates these from its OpenAPI schema.

type Schemas = import("../../../build/api").components["schemas"];
type ListedVideo = Schemas["ListedVideo"];
type Folder = Schemas["ListedFolder"];
type Contents = Schemas["Contents"];
type Pass = Schemas["Pass"];
type Indexing = Schemas["IndexingStatus"];
type Status = Schemas["Status"];
type Reason = Schemas["Reason"];
type Found = Schemas["Found"];
type Understanding = Schemas["Understanding"];
type Results = Schemas["Results"];
type Note = Schemas["Saved"];
type Kept = Schemas["Kept"];
type Collection = Schemas["Collection"];
type Word = Schemas["Transcript"]["lines"][number][number];
type Listing = Schemas["Listing"];
type FileProblem = Schemas["Problem"];
type Search = Required<Schemas["Search"]>;
type Example = Search["like"][number];

// What the page holds.

interface Span {
  start: number;
  end: number;
}

/** Something to watch. It has an `id` if it is from a collection, and an `origin` if a search gave it. */
type Moment = Omit<Kept, "id"> & { id?: string };

/** A skipped step has no `span`. */
interface Step {
  text: string;
  span: Span | null;
  sure: boolean;
}

/** `label` is as much of the path's end as tells it from every other. */
interface Video extends ListedVideo {
  label: string;
  folder: string;
  there: boolean;
}

interface Library extends Omit<Contents, "videos" | "displaced"> {
  videos: Video[];
  byId: Map<number, Video>;
  byContent: Map<string, Video>;
}

/** A search's answer, with how much had been indexed when it was asked. */
interface Answer extends Results {
  search: Search;
  passes: Pass[];
}

/** A result as it is shown: `moment` has any correction, and `kept` says whether the current collection has it. */
interface Shown {
  found: Found;
  moment: Moment;
  kept: boolean;
}

/** One change to the collections. Making it twice is the same as making it once. */
type Edit = { collection: string } & (
  | { kind: "name"; name: string }
  | { kind: "delete" }
  | { kind: "put"; moment: Kept; position: number | null }
  | { kind: "remove"; id: string }
);

/** The open video. What is selected in it is a step, or else `moment` as any collection has it. */
interface Watching {
  content: string;
  moment: Moment | null;
  step: number | null;
  view: Span;
}

interface StepList {
  text: string;
  placed: Step[] | null;
  warnings: string[];
  /** The notes that accepting made, as they then were. */
  notes: Note[];
}

interface NoteDraft {
  text: string;
  time: string;
}

interface Problem {
  message: string;
  retry: (() => unknown) | null;
}

type Dialog =
  | { kind: "folder"; typed: string; listing: Listing | null }
  | { kind: "problems"; files: FileProblem[] }
  | { kind: "confirm"; question: string; detail: string; work: () => Promise<unknown> };

type Panel = "results" | "library" | "kept" | "notes";

interface State {
  status: Status | null;
  offline: string;
  library: Library;
  notes: Note[];
  /** As saved. The page shows them with `edits` applied. */
  collections: Collection[];
  edits: Edit[];
  collection: string | null;

  panel: Panel;
  typed: string;
  search: Search;
  answer: Answer | null;
  browsing: { by: "day" | "folder"; filter: string; onlyMissing: boolean; top: number; width: number; height: number };

  watching: Watching | null;
  /** The selection's bounds while a handle is held. */
  dragged: Span | null;
  playback: { time: number; playing: boolean; muted: boolean; message: string; through: boolean };
  curve: (Schemas["Curve"] & { about: string }) | null;
  transcript: (Schemas["Transcript"] & { content: string }) | null;
  side: "transcript" | "steps";
  steps: Record<string, StepList>;
  drafts: Record<string, NoteDraft>;
  editing: (NoteDraft & { id: number }) | null;

  dialog: Dialog | null;
  /** These two are by place: a name for where in the page the work was asked for. */
  busy: Record<string, boolean>;
  problems: Record<string, Problem | null>;
  notice: { text: string; undoable: boolean; lasting: boolean } | null;
  history: { label: string; undo: () => unknown; run: string; at: number }[];
}

// What views give.

type Handlers = { [Name in keyof HTMLElementEventMap as `on${Name}`]?: (event: HTMLElementEventMap[Name]) => unknown };

interface Props extends Handlers {
  /** Tells it from its siblings, so that it keeps its element when they come, go or move. */
  key?: string | number;
  style?: Record<string, string>;
  /** Called with the element once it is in the page. */
  mounted?: (element: HTMLElement) => unknown;
  /** Called with it after every drawing. */
  drawn?: (element: HTMLElement) => unknown;
  [attribute: string]: unknown;
}

interface Tag {
  tag: string;
  props: Props;
  children: View;
}

interface Memo {
  key: string | number;
  inputs: unknown[];
  draw: () => Tag;
}

type View = Tag | Memo | string | false | null | undefined | View[];
