import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "./Button";
import { Empty } from "./Empty";

/** In place of the blank page that a failing component would leave. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override componentDidCatch = reportError.bind(window);

  override render() {
    if (!this.state.error) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <Empty icon={TriangleAlert} title="This is a fault in Lakeway" actions={reload}>
        {String(this.state.error)}. Your unsaved edits are kept.
      </Empty>
    );
  }
}
