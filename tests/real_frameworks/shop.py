"""A shop's agents in another framework: shop.py FRAMEWORK MODEL_URL. It runs in the frameworks' own environment.

First a swarm hands a question from desk to stock to delivery. Then a manager asks stock, as a tool. Last, the model
refuses. Tracing is set up as docs/traces.md says, and the OTEL_ variables say where the spans go.
"""

import asyncio
import sys
from contextlib import suppress

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

FRAMEWORK, URL = sys.argv[1:]
MODEL = "test-model"
SWARM = ["desk", "stock", "delivery"]


def look_up(item: str) -> str:
    """Finds an item in the shop's records."""
    return f"{item}: found"


def strands():
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel
    from strands.multiagent import Swarm

    def make(name, function=look_up):
        model = OpenAIModel(client_args={"base_url": URL, "api_key": "none"}, model_id=MODEL)
        return Agent(model, name=name, system_prompt=f"You are {name}.", tools=[tool(function)], callback_handler=None)

    async def consult(input: str) -> str:
        """Asks the expert."""
        return str(await make("expert").invoke_async(input))

    return (
        Swarm([make(name) for name in SWARM]).invoke_async,
        make("manager", consult).invoke_async,
        make("broken").invoke_async,
    )


def agents_sdk():
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
    from openai import AsyncOpenAI
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    OpenAIAgentsInstrumentor().instrument()
    model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=URL, api_key="none"))

    def make(name, tool=None, handoffs=()):
        tools = [tool or function_tool(look_up)]
        return Agent(name, instructions=f"You are {name}.", model=model, tools=tools, handoffs=list(handoffs))

    def runner(first):
        async def run(task):
            async for _ in Runner.run_streamed(first, task).stream_events():
                pass

        return run

    desk = make("desk", handoffs=[make("stock", handoffs=[make("delivery")])])
    return map(runner, (desk, make("manager", make("expert").as_tool("consult", "Asks the expert.")), make("broken")))


def langgraph():
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph_swarm import create_handoff_tool, create_swarm
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
    model = ChatOpenAI(model=MODEL, base_url=URL, api_key="none", streaming=True, stream_usage=True)

    def make(name, *tools):
        return create_agent(model, tools or [look_up], system_prompt=f"You are {name}.", name=name)

    def runner(graph):
        return lambda task: graph.ainvoke({"messages": [("user", task)]})

    async def consult(input: str) -> str:
        """Asks the expert."""
        return (await runner(make("expert"))(input))["messages"][-1].content

    members = [
        make(name, look_up, *(create_handoff_tool(agent_name=to) for to in SWARM[place + 1 : place + 2]))
        for place, name in enumerate(SWARM)
    ]
    swarm = create_swarm(members, default_active_agent="desk").compile()
    return map(runner, (swarm, make("manager", consult), make("broken")))


async def main():
    swarm, manager, broken = {"strands": strands, "agents_sdk": agents_sdk, "langgraph": langgraph}[FRAMEWORK]()
    await swarm("When would a kettle arrive?")
    await manager("Is the kettle safe?")
    with suppress(Exception):
        await broken("Is anyone there?")


asyncio.run(main())
provider.shutdown()
