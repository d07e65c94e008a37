"""`enders environments`."""

from enders.cli.shared import GatewayUrl, Json, create_client, print_json


def show_environments(gateway: GatewayUrl = None, json: Json = False) -> None:
    """List the installed environments, with their prompts and metrics."""
    from enders_common.plugin.registry import list_environments
    from enders_gateway.runs.environments import describe_environment

    if gateway:
        with create_client(gateway) as client:
            environments = client.environments()
    else:
        environments = [describe_environment(environment) for environment in list_environments()]
    if json:
        print_json(environments)
        return
    for environment in environments:
        print(f"{environment.name}: {environment.description}")
        print(f"  prompts: {', '.join(environment.prompts)}")
        print(f"  options: {', '.join(environment.options['properties']) or 'none'}")
        metrics = {name: metric for name, metric in environment.metrics.items() if "/" not in name}
        width = max(map(len, metrics), default=0)
        for name, metric in metrics.items():
            print(f"  {name:{width}}  {metric.meaning}")
