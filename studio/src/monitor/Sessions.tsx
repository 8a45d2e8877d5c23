import { Cpu, Square } from "lucide-react";
import { api, call } from "../api/client";
import { refresh, useSessions } from "../api/queries";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { duration, number } from "../ui/wording";

const stop = (name: string) =>
  call(api.DELETE("/api/sessions/{name}", { params: { path: { name } } })).finally(() =>
    refresh("sessions"),
  );

export function Sessions() {
  const { data, error } = useSessions();
  if (error) return <Problems error={error} isBanner />;
  if (!data) return <Loading />;
  if (!data.length)
    return (
      <Empty icon={Cpu} title="No debug session is active">
        A session keeps an engine warm for previews and debug runs. Start one from a flow's toolbar.
      </Empty>
    );
  return (
    <div className="scroll">
      <table className="table runs" aria-label="Debug sessions">
        <thead>
          <tr>
            <th>Session</th>
            <th className="number">Cores</th>
            <th className="number">Memory</th>
            <th className="number">Idle for</th>
            <th className="number">Ends when idle for</th>
            <th className="rest" aria-label="Actions" />
          </tr>
        </thead>
        <tbody>
          {data.map((each) => (
            <tr key={each.name}>
              <td>
                <span className="cut">{each.name}</span>
              </td>
              <td className="number">{each.cores}</td>
              <td className="number">{number(each.memory_mb)} MB</td>
              <td className="number">{each.idle_seconds ? duration(each.idle_seconds) : "0 s"}</td>
              <td className="number">{duration(each.ttl_seconds)}</td>
              <td>
                <Button icon={Square} onClick={() => stop(each.name)}>
                  Stop
                </Button>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
