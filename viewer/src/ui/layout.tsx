import type { ReactNode } from "react";

export function Page(props: {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="page">
      <title>{`${props.title} · Ender’s Bench`}</title>
      <header>
        <div>
          <h1>{props.title}</h1>
          <div className="page-description">{props.description}</div>
        </div>
        <div className="row">{props.actions}</div>
      </header>
      {props.children}
    </div>
  );
}

export function Table({
  label,
  headers,
  children,
}: {
  label: string;
  headers: ReactNode[];
  children: ReactNode;
}) {
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {headers.map((header, index) => (
              <th key={index} scope="col">
                {header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function DescriptionList({
  entries,
  className = "description-list",
}: {
  entries: Record<string, ReactNode>;
  className?: string;
}) {
  return (
    <dl className={className}>
      {Object.entries(entries).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export const Preformatted = ({ children }: { children: string }) => <pre tabIndex={0}>{children}</pre>;

const NAME_SUFFIX_LENGTH = 12;

/** Truncates `children` in the middle, because the names of arms often differ only at the end. */
export const TruncatedName = ({ children }: { children: string }) => (
  <span className="truncated-name" title={children}>
    <span className="truncate">{children.slice(0, -NAME_SUFFIX_LENGTH)}</span>
    <span>{children.slice(-NAME_SUFFIX_LENGTH)}</span>
  </span>
);

export function Disclosure({ title, children }: { title: string; children: ReactNode }) {
  return (
    <details>
      <summary>{title}</summary>
      {children}
    </details>
  );
}
