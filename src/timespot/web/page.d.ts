// The page's types, for the checker only. Times are seconds. Inside the page a video is named by its `content`.

// What the API gives.

interface Span {
  start: number;
  end: number;
}

interface Evidence {
  channel: string;
  text: string;
}

interface ListedVideo {
  id: number;
  path: string;
  name: string;
  duration: number;
  state: "ready" | "indexing" | "missing" | "changed";
  content: string;
  searchable: boolean;
  only_words: boolean;
  recorded: string | null;
}

interface Folder {
  path: string;
  missing: boolean;
  narration: boolean;
}

interface Contents {
  path: string;
  videos: ListedVideo[];
  displaced: ListedVideo[];
  folders: Folder[];
  channels: string[];
  models: string[];
  model: string;
}

interface Pass {
  name: string;
  videos_done: number;
  videos: number;
  progress: number;
  running: boolean;
}

interface Indexing {
  state: "off" | "working" | "watching" | "paused" | "failed";
  activity: string;
  progress: number | null;
  error: string;
  cancelled: boolean;
  passes: Pass[];
  problems: number;
  skipped: number;
}

type Progressing = "idle" | "running" | "done" | "failed";

interface Status {
  library: string;
  local: boolean;
  revisions: { library: string; notes: string; collections: string };
  indexing: Indexing;
  teaching: { state: Progressing; progress: number; message: string; model: string | null };
  reel: { state: Progressing; id: string; title: string; progress: number; messages: string[] };
}

interface Reason {
  channel: string;
  pieces: { text: string; marked: boolean }[];
}

interface Found extends Span {
  content: string;
  video: string;
  score: number;
  match: boolean;
  evidence: Evidence[];
  reasons: Reason[];
  recorded: string | null;
}

interface Understanding {
  sentence: string;
  order: string;
  all: boolean;
  count: number | null;
  after: string | null;
  after_moment: (Span & { video: string }) | null;
  before: string | null;
  before_moment: (Span & { video: string }) | null;
  since: string | null;
  until: string | null;
}

interface Results {
  query: string;
  moments: Found[];
  understood: Understanding;
  warnings: string[];
}

interface Note {
  id: number;
  video_id: number | null;
  video: string;
  text: string;
  start: number;
  end: number | null;
  displaced: boolean;
}

/** Something to watch. It has an `id` if it is from a collection, and an `origin` if a search gave it. */
interface Moment extends Span {
  content: string;
  video: string;
  text: string;
  id?: string;
  origin?: (Span & { query: string; score: number | null; evidence: Evidence[] }) | null;
}

interface Kept extends Moment {
  id: string;
}

interface Collection {
  id: string;
  name: string;
  moments: Kept[];
}

/** A skipped step has no `span`. */
interface Step {
  text: string;
  span: Span | null;
  sure: boolean;
}

type Word = [start: number, end: number, text: string];

interface Listing {
  path: string;
  parent: string | null;
  folders: string[];
  roots: string[];
}

interface FileProblem {
  path: string;
  kind: "failed" | "warning" | "skipped";
  reason: string;
}

// What the page holds.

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

type Example = { picture: string } | (Span & { video_id: number });

/** The body of `POST /search`. */
interface Search {
  q: string;
  like: Example[];
  unlike: Example[];
  top: number;
  video: number | null;
  folder: string | null;
  model: string | null;
  in: string | null;
  order: string | null;
  after: string | null;
  before: string | null;
  since: string | null;
  until: string | null;
  all: boolean;
  closer: boolean;
  literal: boolean;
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
  curve: { about: string; times: number[]; scores: number[] } | null;
  transcript: { content: string; heard: boolean; lines: Word[][] } | null;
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
