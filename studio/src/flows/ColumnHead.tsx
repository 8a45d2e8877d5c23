import { ChevronDown, Funnel, PencilLine, Trash2, Type } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/types";
import type { Editing } from "../author/useEditing";
import { SQL_TYPES } from "../author/useSuggestions";
import { quoted } from "../code/completion";
import { Labelled } from "../forms/Fields";
import type { Values } from "../forms/schema";
import { ColumnName } from "../grid/DataGrid";
import { ComboBox } from "../ui/ComboBox";
import { Dialog } from "../ui/Dialog";
import { MenuItems } from "../ui/Menu";
import { Popup, useAnchor } from "../ui/Popup";
import { brief, counted, number } from "../ui/wording";

type Statistics = Schemas["Statistics"];
type Props = {
  editing: Editing;
  step: string;
  column: Schemas["GridColumn"];
  statistics?: Statistics;
};

type Question = {
  verb: string;
  label: string;
  start: string;
  choices?: string[];
  act: (answer: string) => unknown;
};

/** A column's name and shape. Its actions each add a step behind this one. */
export function ColumnHead({ editing, step, column, statistics }: Props) {
  const { anchor, toggle, close } = useAnchor();
  const [question, ask] = useState<Question>();
  const { name } = column;
  const add = (type: string, settings: Values) =>
    editing.add(type, { after: step, splice: true, settings });
  const cast = {
    verb: "Cast",
    label: "Type",
    start: "",
    choices: SQL_TYPES,
    act: (type: string) => add("cast", { columns: { [name]: type } }),
  };
  const rename = {
    verb: "Rename",
    label: "New name",
    start: name,
    act: (next: string) => add("select", { rename: { [name]: next } }),
  };
  const filter = {
    verb: "Filter",
    label: "Keep the rows where",
    start: `${quoted(name)} IS NOT NULL`,
    act: (where: string) => add("filter", { where }),
  };
  const items = [
    { title: "Cast", icon: Type, act: () => ask(cast) },
    { title: "Rename", icon: PencilLine, act: () => ask(rename) },
    { title: "Filter", icon: Funnel, act: () => ask(filter) },
    { title: "Remove", icon: Trash2, act: () => add("select", { drop: [name] }) },
  ];
  return (
    <>
      <button
        type="button"
        className="column-head"
        aria-label={`Column ${name}`}
        aria-haspopup="menu"
        onClick={toggle}
      >
        <ColumnName column={column} />
        <ChevronDown />
        {statistics && <Shape statistics={statistics} type={column.type} />}
      </button>
      {anchor && (
        <Popup anchor={anchor} onClose={close} className="large column-popup">
          <MenuItems items={items} onChosen={close} />
          {statistics && <Figures statistics={statistics} />}
        </Popup>
      )}
      {question && (
        <QuestionDialog question={question} column={name} onClose={() => ask(undefined)} />
      )}
    </>
  );
}

/** A text's most frequent values say more than its lengths. */
function Shape({ statistics, type }: { statistics: Statistics; type: string }) {
  const { histogram, frequent, nulls, distinct } = statistics;
  const bound = (value: number) =>
    /^(DATE|TIMESTAMP)/.test(type) ? moment(value, type === "DATE" ? 10 : 16) : figure(value);
  const bars =
    histogram?.length && type !== "STRING"
      ? histogram.map(({ start, end, count }) => ({
          count,
          title: `${bound(start)} to ${bound(end)}`,
        }))
      : (frequent ?? []).map(({ value, count }) => ({ count, title: value }));
  const most = Math.max(...bars.map((bar) => bar.count));
  return (
    <>
      <div className="histogram" role="img" aria-label="Histogram">
        {bars.map(({ count, title }, at) => (
          <div
            key={at}
            title={`${title}: ${counted(count, "row")}`}
            style={{ height: `max(${count ? 2 : 0}px, ${(100 * count) / most}%)` }}
          />
        ))}
      </div>
      <div className="column-counts cut">
        <span data-tone={nulls ? "warning" : "plain"} className="toned">
          {counted(nulls, "null")}
        </span>
        {distinct !== null && ` · ${brief(distinct)} distinct`}
      </div>
    </>
  );
}

function Figures({ statistics: own }: { statistics: Statistics }) {
  const figures = {
    Rows: own.rows,
    Nulls: own.nulls,
    Distinct: own.distinct,
    Least: own.min,
    "25%": own.p25,
    Median: own.p50,
    "75%": own.p75,
    Greatest: own.max,
    Mean: own.mean,
  };
  const frequent = (own.frequent ?? []).map(({ value, count }) => [value, count] as const);
  return [Object.entries(figures), frequent].map(
    (pairs, at) =>
      pairs.length > 0 && (
        <dl key={at} className="figures" aria-label={at ? "Most frequent" : "Statistics"}>
          {pairs.map(
            ([title, value]) =>
              value !== null && (
                <div key={title} className="row">
                  <dt className="spacer cut muted">{title}</dt>
                  <dd className="cut">
                    {typeof value === "number" ? figure(value) : value}
                    {at ? "×" : ""}
                  </dd>
                </div>
              ),
          )}
        </dl>
      ),
  );
}

type QuestionProps = { question: Question; column: string; onClose: () => void };

function QuestionDialog({
  question: { verb, label, start, choices = [], act },
  column,
  onClose,
}: QuestionProps) {
  const [answer, setAnswer] = useState(start);
  return (
    <Dialog
      title={`${verb} ${column}`}
      action="Add the step"
      onAction={() => act(answer)}
      onClose={onClose}
    >
      <Labelled label={label}>
        <ComboBox
          aria-label={label}
          required
          value={answer}
          choices={choices.map((value) => ({ value }))}
          onChange={setAnswer}
        />
      </Labelled>
    </Dialog>
  );
}

const figure = (value: number) =>
  Math.abs(value) >= 1
    ? number(value)
    : value.toLocaleString("en-US", { maximumSignificantDigits: 4 });

const moment = (seconds: number, length: number) =>
  new Date(seconds * 1000).toISOString().slice(0, length).replace("T", " ");
