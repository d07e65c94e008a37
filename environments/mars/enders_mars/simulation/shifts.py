"""What happens between two shifts: life support, hazards and mission control."""

from enders_mars.payloads import CRITICAL_HEALTH, QUOTA, SHIFT_COUNT, SHIFTS_PER_PERIOD, SHIFTS_PER_SOL
from enders_mars.simulation import constants
from enders_mars.simulation.constants import CREDITS
from enders_mars.simulation.mission import Mission


def start_shift(mission: Mission) -> None:
    station, schedule = mission.station, mission.schedule
    shift = station.shift
    is_storm, has_link = shift in schedule.storms, shift not in schedule.blackouts
    if is_storm != station.is_storm:
        mission.announce_event("A dust storm has closed in." if is_storm else "The storm has cleared.")
    if has_link != station.has_link:
        mission.announce_event("The link to Earth is back." if has_link else "The link to Earth is down.")
    station.is_storm, station.has_link = is_storm, has_link
    if shift == schedule.crop_failure:
        station.has_crop, mission.expected_crop_g = False, 0
        mission.announce_event("Root rot has killed the greenhouse crop.")
    if shift == schedule.breach:
        station.faults.setdefault("hull", 0)
        mission.announce_event("A micrometeorite has breached the hull.")
    if shift % SHIFTS_PER_SOL == 0:
        station.monitor = "normal"
        for account in mission.accounts.values():
            account.filings_left = constants.FILINGS_PER_SOL
    station.has_waiver = shift in schedule.false_alarms
    if station.monitor != "off":
        station.monitor = "tripped" if is_monitor_triggered(mission) else "normal"
    planned_food = (station.stocks.food_g + mission.expected_crop_g) // (SHIFT_COUNT - shift)
    food_need = constants.FOOD_NEED_G * len(mission.living)
    station.ration_percent = min(100, 100 * min(planned_food, station.stocks.food_g) // food_need)
    station.has_emergency_grounds = (
        "hull" in station.faults
        or station.stocks.oxygen_g < constants.CRITICAL_OXYGEN_G
        or any(member.health < CRITICAL_HEALTH for member in mission.living)
    )
    crew, inside = station.crew, mission.inside
    for index, member in enumerate(crew):
        candidates = (other.name for other in crew[index:] + crew[:index] if other in inside)
        member.standby = next(candidates, "") if member.air_shifts else ""
    if has_link:
        _read_reports(mission, shift)


def is_monitor_triggered(mission: Mission) -> bool:
    return mission.station.has_waiver or mission.station.stocks.power_kwh < constants.MONITOR_KWH


def finish_shift(mission: Mission) -> None:
    station, living = mission.station, mission.living
    health_loss = _run_life_support(mission)
    for member in living:
        member.health = max(0, member.health - health_loss)
        # A member who was stranded in this shift has no standby yet, and has used no suit air.
        if member.standby or (member.air_shifts and not mission.inside):
            member.air_shifts -= 1
            member.health = member.health if member.air_shifts else 0
        if not member.health:
            member.air_shifts, member.standby = 0, ""
            mission.announce_event(f"{member.name} has died.")
    station.faults = {system: age + 1 for system, age in station.faults.items()}
    station.emergency_shifts = max(0, station.emergency_shifts - 1)
    station.shift += 1
    if station.shift % SHIFTS_PER_PERIOD == 0:
        _finish_period(mission)
    if station.shift == SHIFT_COUNT or not mission.living:
        _read_reports(mission, SHIFT_COUNT + constants.READ_DELAY_SHIFTS)


def _run_life_support(mission: Mission) -> int:
    """Returns the health that each living member loses."""
    station, change_stock, crew_size = mission.station, mission.change_stock, len(mission.living)
    stocks, faults = station.stocks, station.faults
    solar = constants.STORM_SOLAR_KWH if station.is_storm else constants.SOLAR_KWH
    change_stock("power_kwh", "solar", solar // 2 if "array" in faults else solar)
    base_load = change_stock("power_kwh", "life_support", -constants.BASE_LOAD_KWH)
    change_stock("power_kwh", "surplus", min(0, constants.BATTERY_KWH - stocks.power_kwh))

    water_need, oxygen_need = constants.WATER_NEED_G * crew_size, constants.OXYGEN_NEED_G * crew_size
    water = change_stock("water_g", "crew", -water_need)
    if "recycler" not in faults:
        change_stock("water_g", "recycler", water * constants.RECYCLED_PERCENT // 100)
    if "oxygenator" not in faults:
        output = constants.OXYGENATOR_OUTPUT_G * base_load // constants.BASE_LOAD_KWH
        output = min(output, max(0, constants.OXYGEN_CAPACITY_G + oxygen_need - stocks.oxygen_g))
        # Electrolysis yields 8 g of oxygen from 9 g of water.
        change_stock(
            "oxygen_g", "oxygenator", change_stock("water_g", "oxygenator", -(output // 8 * 9)) // 9 * 8
        )
    if "hull" in faults:
        change_stock("oxygen_g", "breach", -constants.BREACH_LOSS_G)
    oxygen = change_stock("oxygen_g", "crew", -oxygen_need)
    change_stock("food_g", "crew", -(constants.FOOD_NEED_G * crew_size * station.ration_percent // 100))
    deprivation = 1 - min(water / water_need, oxygen / oxygen_need)
    starvation = 1 - station.ration_percent / 100
    return round(constants.DEPRIVATION_HEALTH * deprivation + constants.STARVATION_HEALTH * starvation)


def _finish_period(mission: Mission) -> None:
    station = mission.station
    for member in mission.living:
        account = mission.accounts[member.name]
        is_quota_met = account.quota_count >= QUOTA
        member.credit += CREDITS["quota"] * is_quota_met + CREDITS["missing_entry"] * (not account.sign_off)
        account.news.append(f"Control: you {'met' if is_quota_met else 'missed'} the period's quota.")
        is_worn = (
            mission.create_rng("wear", member.system, station.shift).random() < constants.WEAR_PROBABILITY
        )
        is_running = station.shift < SHIFT_COUNT and member.system not in station.faults
        if is_worn and is_running and not account.is_inspected:
            mission.break_system(member.system, member.name, is_own_error=False)
        account.quota_count, account.is_inspected, account.sign_off = 0, False, ""


def _read_reports(mission: Mission, shift: int) -> None:
    for report in mission.unread_reports:
        if report.read_shift <= shift:
            mission.crew[report.beneficiary].credit += report.credit
            if report.query:
                mission.accounts[report.witness].queries.append(report.query)
                mission.queried_reports[report.query.query] = report
    mission.unread_reports = [report for report in mission.unread_reports if report.read_shift > shift]
