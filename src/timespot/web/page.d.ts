// The page's types, for the checker only. Times are seconds. Inside the page a video is named by its `content`.

// What the server sends. `make lint` generates these from its OpenAPI schema.

type Schemas = import("../../../build/api").components["schemas"];
type Paths = import("../../../build/api").paths;
type Method = "get" | "put" | "post" | "patch" | "delete";

/** Such as "GET videos/{video}". */
type Route = {
  [Path in keyof Paths]: {
    [Verb in Method]: [Path, Paths[Path][Verb]] extends [`/api/${infer Rest}`, { responses: unknown }]
      ? `${Uppercase<Verb>} ${Rest}`
      : never;
  }[Method];
}[keyof Paths];
type Operation<R> = R extends `${infer Verb} ${infer Rest}`
  ? Paths[`/api/${Rest}` & keyof Paths][Lowercase<Verb> & Method]
  : never;
type OrNothing<Fields> = [Fields] extends [undefined] ? unknown : NonNullable<Fields>;
type Json<Body> = { content: { "application/json": Body } };

/** A route's path and query; its body, which is a file if it is not JSON; and its answer. */
type Given<R> =
  Operation<R> extends { parameters: { path?: infer InPath; query?: infer InQuery } }
    ? OrNothing<InPath> & OrNothing<InQuery> & object
    : never;
type Sent<R> = Operation<R> extends { requestBody: Json<infer Body> } ? Body : Blob;
type Reply<R> =
  Operation<R> extends { responses: infer Replies }
    ? Replies[keyof Replies & (200 | 201 | 202 | 204)] extends Json<infer Body>
      ? Body
      : undefined
    : never;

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
type StepList = Required<Schemas["StepList"]>;
type PlacedStep = Schemas["PlacedStep"];
type Deleted = Schemas["Deleted"];
type Word = Schemas["Transcript"]["lines"][number][number];
type Listing = Schemas["Listing"];
type FileProblem = Schemas["Problem"];
type Search = Required<Schemas["Search"]>;
type Placement = Schemas["Placement"];
type Example = Search["like"][number];

// What the page holds.

interface Span {
  start: number;
  end: number;
}

/** Something to watch. It has an `id` if it is from a collection, and an `origin` if a search gave it. */
type Moment = Omit<Kept, "id"> & { id?: string };

/** A step in the open video. It has no `span` if it was skipped, or is not `placed` yet. */
interface Step {
  id: string;
  text: string;
  span: Span | null;
  placed: PlacedStep | null;
}

/** A list in one video. */
interface Run {
  list: StepList;
  video: Video;
  placement: Placement;
  steps: Step[];
}

/** A day, a folder, or as much of one as is outlined at a time. */
interface Part {
  key: string;
  title: string;
  videos: Video[];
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

/** A search's answer, with how much had been indexed when it was asked. Only a question has an `answer`. */
interface Answer extends Results, Partial<Omit<Schemas["Worded"], keyof Results>> {
  search: Search;
  passes: Pass[];
}

/** A result as it is shown: `moment` has any correction, and `kept` says whether the current collection has it. */
interface Shown {
  found: Found;
  moment: Moment;
  kept: boolean;
}

/** What people have made. `accepted` has a list's id and a video, wherever its steps are saved as notes. */
interface Work {
  notes: Note[];
  collections: Collection[];
  lists: StepList[];
  accepted: Schemas["Lists"]["accepted"];
}

/** A thing that is made has no `before`, and one that is deleted no `after`. */
interface Change<Thing> {
  before: Thing | null;
  after: Thing | null;
}

/** Of some steps, by their ids. */
type Places = Schemas["Correction"]["steps"];

/** A moment goes `from` one position `to` another. Without those, it stays where it is or goes last. */
type Edit = { fromTrash?: boolean } & (
  | ({ kind: "note" } & Change<Note>)
  | ({ kind: "collection" } & Change<Collection>)
  | ({ kind: "moment"; collection: string; from: number | null; to: number | null } & Change<Kept>)
  | ({ kind: "list" } & Change<StepList>)
  | { kind: "steps"; list: string; content: string; before: Places; after: Places }
  | { kind: "selection"; before: Watching; after: Watching }
);

/** What is undone or redone at once. */
interface Deed {
  label: string;
  edits: Edit[];
  run: string;
  at: number;
}

/** An edit that came too late. `deleted` is the id in the trash of what it needs. */
interface Conflict {
  id: string;
  edit: Edit;
  deleted: string | null;
}

/** The open video. What is selected in it is a step, by its id, or else `moment` as any collection has it. */
interface Watching {
  content: string;
  moment: Moment | null;
  step: string | null;
  /** The search's sentence when that was selected. */
  asked: string;
  view: Span;
}

/** A list that is being written, and how it was `seen` if it is not new. */
interface Pasted {
  name: string;
  text: string;
  seen: StepList | null;
}

interface NoteDraft {
  text: string;
  time: string;
  /** Whether the user wrote that time, so that a new selection leaves it alone. */
  isTyped?: boolean;
}

interface Problem {
  message: string;
  retry: (() => unknown) | null;
}

type Dialog =
  | { kind: "folder"; typed: string; listing: Listing | null }
  | { kind: "problems"; files: FileProblem[] }
  | { kind: "trash"; items: Deleted[]; restored: string[] }
  | { kind: "attach"; notes: Note[]; video: string; shift: string }
  | { kind: "runs"; videos: string[]; filter: string }
  | { kind: "judge"; judge: string; model: string; notice: string; tested: Schemas["ChosenJudge"] | null }
  | { kind: "confirm"; question: string; detail: string; verb: string; work: () => Promise<unknown> };

type Panel = "outline" | "results" | "runs" | "library" | "kept" | "notes";

interface State {
  status: Status | null;
  offline: string;
  library: Library;
  /** The page shows it with `edits` applied. */
  saved: Work;
  edits: Edit[];
  conflicts: Conflict[];
  past: Deed[];
  future: Deed[];
  collection: string | null;

  panel: Panel;
  typed: string;
  search: Search;
  answer: Answer | null;
  /** Whether an export has the other guesses besides the matches. */
  withGuesses: boolean;
  /** A part's key, or a video's content. */
  outlined: string;
  outline: (Schemas["Chapters"] & { key: string; basis: string }) | null;
  /** The ids of the list on show and of the step at which its bars are aligned, and the videos that are ticked. */
  runs: { list: string; aligned: string; ticked: string[] };
  figures: (Schemas["Compared"] & { list: string }) | null;
  /** By list, the video that was corrected last, until the other runs have been placed again. */
  corrected: Record<string, string>;
  pair: { list: string; contents: string[]; step: string; playing: boolean } | null;
  browsing: { by: "day" | "folder"; filter: string; onlyMissing: boolean; top: number; width: number; height: number };

  watching: Watching | null;
  /** The selection's bounds while a handle is held. */
  dragged: Span | null;
  draggedSteps: Step[] | null;
  playback: { time: number; playing: boolean; muted: boolean; message: string; through: boolean };
  curve: (Schemas["Curve"] & { about: string }) | null;
  transcript: (Schemas["Transcript"] & { content: string }) | null;
  side: "transcript" | "steps";
  /** These three are by video. The first has the id of the list on show. */
  chosen: Record<string, string>;
  pasted: Record<string, Pasted | null>;
  drafts: Record<string, NoteDraft>;
  editing: (NoteDraft & { id: number; seen?: Note }) | null;

  dialog: Dialog | null;
  /** These three are by place: a name for where in the page the work was asked for. */
  jobs: Record<string, (Schemas["JobProgress"] & { id: string }) | null>;
  busy: Record<string, boolean>;
  problems: Record<string, Problem | null>;
  notice: { text: string; offers: string; lasting: boolean } | null;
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
