import { Activity, Database, Moon, Plug, Sun, Workflow } from "lucide-react";
import { useEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import "./app.css";
import { switchEnvironment } from "./api/client";
import { useForms, useProject } from "./api/queries";
import { Author } from "./author/Author";
import { ConnectionsPage } from "./connections/ConnectionsPage";
import { DataPage } from "./data/DataPage";
import { followDisk } from "./documents/documents";
import logo from "./logo.svg";
import { MonitorPage } from "./monitor/MonitorPage";
import { usePreference } from "./preferences";
import { FileDrop } from "./transfer/FileDrop";
import { Boundary } from "./ui/Boundary";
import { Button } from "./ui/Button";
import { Problems } from "./ui/Problems";
import { Toasts } from "./ui/Toasts";

const PAGES = [
  { path: "/monitor", title: "Monitor", Icon: Activity, Page: MonitorPage },
  { path: "/data", title: "Data", Icon: Database, Page: DataPage },
  { path: "/connections", title: "Connections", Icon: Plug, Page: ConnectionsPage },
];

export function App() {
  const { data: project, error } = useProject({ isWatching: true });
  const [location] = useLocation();
  const [lastOpened] = usePreference("opened", "/");
  const current = PAGES.find((page) => location.startsWith(page.path));
  useForms();
  useEffect(() => {
    if (!project) return;
    document.title = `${project.name} · Lakeway`;
    followDisk(project);
  }, [project]);

  return (
    <div className="app">
      <header className="app-bar">
        <img src={logo} alt="" width={22} height={22} />
        <strong>Lakeway</strong>
        <span className="muted cut">{project?.name}</span>
        <nav aria-label="Pages">
          <Link href={lastOpened} aria-current={!current && "page"}>
            <Workflow /> Author
          </Link>
          {PAGES.map(({ path, title, Icon }) => (
            <Link key={path} href={path} aria-current={current?.path === path && "page"}>
              <Icon /> {title}
            </Link>
          ))}
        </nav>
        <span className="spacer" />
        {project && (
          <label className="row muted">
            {project.target ? `On ${project.target}` : "On this machine"}
            <select
              className="input"
              aria-label="Environment"
              value={project.environment}
              onChange={(event) => switchEnvironment(event.target.value)}
            >
              {project.environments.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <ThemeSwitch />
      </header>
      <Problems error={error} isBanner />
      {project && (
        <Boundary key={current?.path}>
          <Switch>
            {PAGES.map(({ path, Page }) => (
              <Route key={path} path={path} nest>
                <Page />
              </Route>
            ))}
            <Route>
              <Author />
            </Route>
          </Switch>
        </Boundary>
      )}
      {project && <FileDrop />}
      <Toasts />
    </div>
  );
}

function ThemeSwitch() {
  const [chosen, choose] = usePreference<string | null>("theme", null);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  useEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  return (
    <Button
      icon={isDark ? Sun : Moon}
      label={isDark ? "Light theme" : "Dark theme"}
      onClick={() => choose(isDark ? "light" : "dark")}
    />
  );
}
