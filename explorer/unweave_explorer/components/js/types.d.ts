/** What Panel gives a component: its params, and its line to Python. */
type Model<Params> = Params & {
  html_attributes: Record<string, string>;
  on(change: string | string[], callback: (message: never) => void): void;
  send_msg(message: unknown): void;
};

/** The little of a Bokeh view that the scripts use. */
interface View {
  el: HTMLElement;
  parent: View;
  model: {
    document: {
      on_event(name: string, callback: () => void): void;
      on_change(callback: () => void): void;
    };
  };
}

type Child = Node | string | number | false | null | undefined;
type Children = (Child | Child[])[];
type Properties = Record<string, unknown>;

/** From icons.json, which assets.py puts in. */
declare const ICONS: Record<string, string>;
