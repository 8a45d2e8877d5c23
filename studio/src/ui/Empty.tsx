import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

type Props = { icon: LucideIcon; title: string; actions?: ReactNode; children?: ReactNode };

export function Empty({ icon: Icon, title, actions, children }: Props) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div className="empty" role="progressbar" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}
